"""boxtree: an adaptive octree of 200,000 particles, and its interaction lists for the fast multipole method."""

from typing import Any

import numpy as np
import pyopencl.array
from boxtree import TreeBuilder
from boxtree.constant_one import ConstantOneExpansionWrangler, ConstantOneTreeIndependentDataForWrangler
from boxtree.fmm import drive_fmm
from boxtree.traversal import FMMTraversalBuilder
from pytools.obj_array import make_obj_array

from benchmark.harness import Error, Errors, largest_error, measure, new_queue

PARTICLES = 200_000


def main() -> None:
    np.set_printoptions(legacy="1.25")  # boxtree pastes the repr of a numpy scalar into its kernels.
    queue = new_queue()
    positions = np.random.default_rng(0).normal(size=(3, PARTICLES))
    particles = make_obj_array([pyopencl.array.to_device(queue, axis.copy()) for axis in positions])
    build_tree, build_traversal = TreeBuilder(queue.context), FMMTraversalBuilder(queue.context)

    def build() -> Any:
        tree, _ = build_tree(queue, particles, max_particles_in_box=200)
        traversal, _ = build_traversal(queue, tree)
        queue.finish()
        return traversal

    def check(on_device: Any) -> Errors:
        traversal = on_device.get(queue=queue)
        # With a kernel that is 1 everywhere, each particle's potential counts the particles that the lists reach.
        wrangler = ConstantOneExpansionWrangler(ConstantOneTreeIndependentDataForWrangler(), traversal)
        potentials, tree = drive_fmm(wrangler, (np.ones(PARTICLES),)), traversal.tree
        return {
            "count": Error(largest_error(potentials, PARTICLES), 0),
            "order": Error(largest_error(tree.sources[0], positions[0][tree.user_source_ids]), 0),
        }

    measure(build, check, repeats=3)


if __name__ == "__main__":
    main()
