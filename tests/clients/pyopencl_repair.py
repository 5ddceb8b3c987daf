"""pytest plug-in: test_get_info reads Image.image, an attribute that PyOpenCL no longer has.

The test excuses PoCL and Intel from that part by name. Any other driver with images would fail it.
"""
import pyopencl

if not hasattr(pyopencl.Image, "image"):
    pyopencl.Image.image = property(lambda image: image)
