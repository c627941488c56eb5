"""A fast, cycle-approximate simulator of NVIDIA's G80, GT200 and Fermi GPUs.

gpu = fermisim.Gpu("gtx280")
scale = gpu.compile(source).kernel("scale")
scale[4, 256](array, 3.0)
print(gpu.report())
"""

import sys
from importlib import import_module

from . import _native

__version__ = _native.VERSION
TYPE_CHECKING = False

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:
    # The command starts through this file too, and must not wait for NumPy to load.
    def __getattr__(name: str) -> object:
        api = import_module(".api", __name__)
        if name not in (*api.__all__, "__all__"):
            raise AttributeError(f"module 'fermisim' has no attribute {name!r}")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*import_module(".api", __name__).__all__, "__version__"]


# So that `import fermisim` is enough for `%%cuda`.
if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    import_module(".magic", __name__).load_ipython_extension(_shell)
