"""Models by name, and from disk."""

from ..storage import Folder, PathLike
from .fit import Fit
from .lda import LDA, PooledLDA
from .model import FORMAT_VERSION, TopicModel
from .twitter_lda import TwitterLDA

MODELS: dict[str, type[TopicModel]] = {kind.name: kind for kind in (LDA, PooledLDA, TwitterLDA)}


def load_model(path: PathLike) -> TopicModel:
    """The model that `save` or `tmcoh fit` put in the folder `path`."""
    folder = Folder(path, "model", FORMAT_VERSION)
    model = MODELS[folder.manifest["model"]](**folder.manifest["settings"])
    model._result = Fit.read(folder, model.k, has_background=model.has_background)
    return model.name_topics({int(topic): name for topic, name in folder.manifest["names"].items()})
