"""Finds a model's folder, and downloads it if need be. Run as a module, it downloads the default models."""

from pathlib import Path

from config.search import LocalSearchSettings
from connectors.outcomes import Outcome, SourceError

NEEDED = ("config.json", "tokenizer.json", "model.safetensors")
WANTED = [*NEEDED, "sentence_bert_config.json", "1_Pooling/config.json"]  # data only: no code and no pickles


def folder_of(model: str) -> Path:
    """The hub is asked only for a model that is not on this machine yet."""
    folder = Path(model).expanduser()
    if not folder.is_absolute():
        folder = downloaded(model) or _download(model)
    if lacking := _lacking(folder):
        raise SourceError(Outcome.MALFORMED, f"the model {model} has no {lacking[0]}")
    return folder


def downloaded(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json")
    return Path(config).parent if isinstance(config, str) and not _lacking(Path(config).parent) else None


def _download(model: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(snapshot_download(model, allow_patterns=WANTED, max_workers=1))
    except Exception as error:  # of the hub, its HTTP client or the disk; the text may hold a signed address
        status = getattr(getattr(error, "response", None), "status_code", None)
        why = f"the hub answered {status}" if status else getattr(error, "strerror", "") or "the hub can't be reached"
        raise SourceError(Outcome.UNAVAILABLE, f"the model {model} could not be downloaded: {why}") from None


def _lacking(folder: Path) -> list[str]:
    return [name for name in NEEDED if not (folder / name).is_file()]


if __name__ == "__main__":
    for name in LocalSearchSettings().model_dump().values():
        print(folder_of(name))
