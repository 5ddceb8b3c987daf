"""Draws each row's ratio as a bar in an SVG file."""

import math
from html import escape

from .results import Row

LABELS, PER_DOUBLING, LINE = 190, 70, 18


def draw(sections: dict[str, list[Row]]) -> str:
    """Bars grow from 1x on a logarithmic scale: to the right for a win, to the left for a loss."""
    doublings = [math.log2(row.ratio) for rows in sections.values() for row in rows if row.ratio]
    least, most = math.floor(min([0.0, *doublings])), math.ceil(max([1.0, *doublings]))

    def across(doubling: float) -> int:
        return round(LABELS + (doubling - least) * PER_DOUBLING)

    shapes, y = [], 2 * LINE
    for name, rows in sections.items():
        y += LINE
        shapes.append(f'<text x="8" y="{y}" font-weight="bold">{escape(name)}</text>')
        for row in rows:
            y += LINE
            shapes.append(f'<text x="{LABELS - 10}" y="{y}" text-anchor="end">{escape(row.name)}</text>')
            left, right = sorted((across(0), across(math.log2(row.ratio or 1))))
            colour = "#2a7ab9" if left == across(0) else "#d1603d"
            label = f"{row.ratio:.2f}x" if row.ratio else "no peer" if row.first.ok else row.first.status
            shapes.append(f'<rect x="{left}" y="{y - 11}" width="{right - left}" height="13" fill="{colour}"/>')
            shapes.append(f'<text x="{right + 5}" y="{y}">{label}</text>')
    grid = [
        f'<path d="M{across(tick)} {2 * LINE + 6}V{y + 8}" stroke="{"#ddd" if tick else "#555"}"/>'
        f'<text x="{across(tick)}" y="{2 * LINE}" text-anchor="middle">{2**tick:g}x</text>'
        for tick in range(least, most + 1)
    ]
    size = f'width="{max(across(most) + 70, 480)}" height="{y + LINE}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
            f'<rect {size} fill="white"/>',
            f'<text x="{LABELS}" y="{LINE - 2}">Lead over the better peer</text>',
            *grid,
            *shapes,
            "</svg>\n",
        ]
    )
