"""Sources of signals: from a seed or a file to records, and whatever truth lies behind them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "contract": ["check_generator"],
        "draw": ["Draw"],
        "recorded": ["Recorded"],
        "suite": ["Suite"],
        "synthetic.armax": ["RandomARMAX"],
        "synthetic.common_driver": ["CommonDriverNetwork"],
        "synthetic.control_system": ["ControlSystem"],
        "synthetic.networks": ["RandomNetwork"],
    },
)
