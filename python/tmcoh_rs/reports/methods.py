"""A paragraph for a paper's methods section."""

from typing import Any

import numpy as np

from ..corpus import Corpus
from ..sweeps import Run
from ..sweeps.recommendation import MODEL_NAMES, TOLERANCE
from ..sweeps.run import DEFAULT_N
from ..text import Tokenizer

_RETWEETS = {
    "collapse": "Retweets were collapsed into their originals",
    "keep": "Retweets were kept",
    "drop": "Retweets were removed",
}
_METRICS = {
    "pmi": "pointwise mutual information (T-PMI, natural logarithm, 0 for an unseen pair)",
    "npmi": "normalised pointwise mutual information (NPMI, 0 for an unseen pair)",
    "umass": "log conditional probability (UMass)",
}


def methods_paragraph(run: Run, n: int = DEFAULT_N) -> str:
    """The data, cleaning, models, priors, seeds, background and choice of K, in prose."""
    parts = (_data(run.corpus), _fitting(run), _priors(run), _scoring(run), _choice(run, n))
    return " ".join(parts)


def grid_in_words(run: Run) -> str:
    """The run's models, values of K and repeats."""
    grids: dict[str, list[str]] = {}
    for model, name in MODEL_NAMES.items():
        if ks := run.ks(model):
            grids.setdefault(_ks(ks), []).append(name)
    listed = "; ".join(f"{_and(names)} at K = {ks}" for ks, names in grids.items())
    repeats = run.chains.group_by("model", "k").len()["len"].to_list()
    return f"{listed}, {_range(repeats)} repeat{'s' * (max(repeats) > 1)} each"


def _data(corpus: Corpus) -> str:
    rows, settings = corpus.rows, corpus.settings
    data = f"We analysed {rows.height:,} tweets"
    if authors := rows["author"].drop_nulls().n_unique():
        data += f" by {authors:,} account{'s' * (authors > 1)}"
    if not (times := rows["time"].drop_nulls()).is_empty():
        days = dict.fromkeys(f"{t.day} {t:%B %Y}" for t in times.sort().gather([0, -1]))
        data += f", posted {'on' if len(days) == 1 else 'between'} {' and '.join(days)} (UTC)"
    sizes = (
        f"{corpus.n_documents:,} texts with {corpus.n_tokens:,} tokens of "
        f"{len(corpus.vocabulary):,} distinct words"
    )
    if corpus.tokenizer is None:
        return f"{data}. They were tokenised beforehand, giving {sizes}."
    limits = [f"occur in at least {settings['min_df']:,} texts"]
    if settings["max_share"] < 1:
        limits.append(f"in at most {100 * settings['max_share']:g}% of them")
    cap = f", up to the commonest {settings['max_words']:,}" if settings["max_words"] else ""
    return (
        f"{data}. {_RETWEETS[settings['retweets']]}. {_cleaning(corpus.tokenizer)} We kept words "
        f"that {_and(limits)}{cap}, leaving {sizes}."
    )


def _cleaning(tokenizer: Tokenizer) -> str:
    optional = {name: getattr(tokenizer, name) for name in ("mentions", "numbers", "emoji")}
    dropped = ["links", *(name for name, is_kept in optional.items() if not is_kept)]
    kept = ["hashtags", *(name for name, is_kept in optional.items() if is_kept)]
    if tokenizer.languages is None:
        dropped.append("the function words of each tweet's language")
    elif tokenizer.languages:
        dropped.append(f"function words ({', '.join(tokenizer.languages)})")
    if tokenizer.stop_words:
        dropped.append(f"further stop words ({len(tokenizer.stop_words):,})")
    text = f"Text was lower-cased; {_and(dropped)} were removed, and {_and(kept)} were kept."
    rules = {"aliases": tokenizer.aliases, "phrases": tokenizer.phrases}
    if used := [f"{name} ({len(found):,})" for name, found in rules.items() if found]:
        text += f" We merged {_and(used)} into single words."
    return text


def _fitting(run: Run) -> str:
    settings = run.settings
    sweeps = f"{_range(run.chains['sweeps'].to_list())} sweeps of collapsed Gibbs sampling"
    if settings["iterations"] == "auto":
        sweeps += " (until the log-likelihood levelled off)"
    if settings["shards"] > 1:
        sweeps += f" in {settings['shards']} parallel shards"
    text = (
        f"We fitted {grid_in_words(run)}, with tmcoh-rs {run.folder.manifest['package_version']} "
        f"(sampler version {run.folder.manifest['sampler_version']}) and {sweeps}. Each fit's seed "
        f"was derived from the seed {settings['seed']}, its model, K and repeat."
    )
    if run.ks("tlda") and not run.folder.job.has_authors:
        text += " For want of authors, Twitter-LDA treated all tweets as one author's."
    if run.ks("plda"):
        pools = run.folder.job.pools(quiet=True).summary()
        text += (
            f" Pooled LDA used {pools['pools']:,} pools by {pools['scheme']}, of which "
            f"{pools['single_share']:.0%} held a single tweet."
        )
    return text


def _priors(run: Run) -> str:
    settings = run.settings
    values: dict[str, Any] = {"α": None, "β": None}
    if settings["priors"] == "paper":
        values = {"α": "50/K", "β": 0.01}
    if run.ks("tlda"):
        values["γ"] = settings["gamma"] or 20
    values |= {s: settings[name] for s, name in (("α", "alpha"), ("β", "beta")) if settings[name]}
    fixed = [f"{s} = {value}{' per topic' * (s == 'α')}" for s, value in values.items() if value]
    learned = [s + " (asymmetric)" * (s == "α") for s, value in values.items() if not value]
    clauses = [f"fixed {_and(fixed)}"] if fixed else []
    if learned:
        clauses.insert(0, f"re-estimated {_and(learned)} during sampling (Minka's fixed point)")
    return f"For the priors, we {', and '.join(clauses)}."


def _scoring(run: Run) -> str:
    reference = "the modelled tweets themselves, with retweets collapsed"
    if background := run.scorer.background:
        settings = background["settings"]
        shortest = f" of at least {settings['min_terms']} words" * (settings["min_terms"] > 1)
        reference = (
            f"a background of {background['documents']:,} original tweets{shortest} "
            f"({background['words']:,} words, each in at least {settings['min_df']:,} tweets)"
        )
    return (
        f"A topic's coherence is the mean {_METRICS[run.metric]} of the pairs among its 10 most "
        f"probable words, estimated on {reference}; coherence@n is the mean of a model's n most "
        "coherent topics (Fang et al., 2016)."
    )


def _choice(run: Run, n: int) -> str:
    text = (
        f"To choose K we took the {n} most coherent topics, leaving out any that shared half of "
        "its top words with a better one"
    )
    if fits := run.baseline_fits:
        sweeps = _range([run.folder.record(fit)["sweeps"] for fit in fits])
        text += (
            f", and compared them with {len(fits)} fit{'s' * (len(fits) > 1)} of {sweeps} sweeps "
            "to the same tokens shuffled across tweets"
        )
    answer = run.recommend(n)
    if answer.model is None:
        return f"{text}. This singled out no K, as {answer.obstacle}."
    return (
        f"{text}. {MODEL_NAMES[answer.model]} at K = {answer.k} was the smallest model from which "
        "their mean coherence levelled off, short of the best model's by at most a standard error "
        f"plus {TOLERANCE:.0%} of its lead over the shuffled baseline."
    )


def _ks(ks: list[int]) -> str:
    if len(ks) > 4 and len(set(np.diff(ks))) == 1:
        return f"{ks[0]} to {ks[-1]} in steps of {ks[1] - ks[0]}"
    return _and([str(k) for k in ks])


def _range(values: list[int]) -> str:
    return " to ".join(f"{value:,}" for value in sorted({min(values), max(values)}))


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
