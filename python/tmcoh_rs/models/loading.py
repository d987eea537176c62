"""Models by name, and from disk."""

from ..forks import require_polars
from ..storage import MANIFEST, Folder, PathLike
from .fit import Fit
from .lda import LDA, PooledLDA
from .model import FORMAT_VERSION, TopicModel
from .twitter_lda import TwitterLDA

MODELS: dict[str, type[TopicModel]] = {kind.name: kind for kind in (LDA, PooledLDA, TwitterLDA)}


def load_model(path: PathLike) -> TopicModel:
    """The model that `save` or `tmcoh fit` put in the folder `path`."""
    require_polars("loading a model")
    folder = Folder(path, "model", FORMAT_VERSION)
    manifest = folder.manifest
    try:
        model = MODELS[manifest["model"]](**manifest["settings"])
        model._result = Fit.read(folder, model.k, has_background=model.has_background)
        return model.name_topics({int(topic): name for topic, name in manifest["names"].items()})
    except (KeyError, TypeError) as error:
        raise folder.damaged(f"{MANIFEST} does not describe a model ({error})") from error
