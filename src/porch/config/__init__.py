"""Settings, from the user's home and the main checkout."""

from porch.config.layers import load_config, parse_config
from porch.config.model import Config

__all__ = ["Config", "load_config", "parse_config"]
