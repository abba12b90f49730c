import os

from ridgeless.engine.cost import _driver_sees_gpu

# Without a card, the same kernels run under Triton's interpreter.
if not _driver_sees_gpu():
    os.environ["TRITON_INTERPRET"] = "1"
