"""Finds a published model's files, in a folder or on Hugging Face."""

from pathlib import Path

from huggingface_hub import errors, hf_hub_download

from .errors import RunError

FILES = "config.json, tokenizer.json and model.safetensors"


def model_file(name: str, file: str) -> Path:
    """`name` is a folder, or a name on Hugging Face. A file from there is fetched once."""
    lacking = f"{name} has no {file}. A model needs {FILES}."
    if (folder := Path(name).expanduser()).is_dir():
        if not (folder / file).is_file():
            raise RunError(lacking)
        return folder / file
    try:
        return Path(hf_hub_download(name, file))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise RunError(f"{name} is no folder, and no open model on Hugging Face.") from None
    except errors.RemoteEntryNotFoundError:
        raise RunError(lacking) from None
    except Exception as error:  # A network fails in many ways, which share no class.
        raise RunError(
            f"Could not download {file} of {name} from Hugging Face ({type(error).__name__}). "
            f"Check the name and your network, or pass --model a folder that holds {FILES}."
        ) from None
