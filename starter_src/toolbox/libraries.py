"""The libraries that published models need, beyond requirements.txt."""

from importlib.metadata import PackageNotFoundError, version

from .errors import RunError

INSTALL = 'pip install huggingface_hub safetensors "tokenizers<1"'


def require_libraries() -> None:
    try:
        versions = {
            name: version(name) for name in ("huggingface_hub", "safetensors", "tokenizers")
        }
    except PackageNotFoundError:
        raise RunError(f"This needs three libraries: {INSTALL}") from None
    # Version 1 is another interface altogether.
    if not versions["tokenizers"].startswith("0."):
        raise RunError(f"This cannot use tokenizers {versions['tokenizers']}. Run: {INSTALL}")
