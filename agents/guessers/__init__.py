"""Guessers: the AI teammate in Quizbowl. `protocol.py` says what one does, and `build.py` turns one into a bank."""

from tipbench.core.plugins import Registry

GUESSERS = Registry(
    "guesser",
    "tipbench.guessers",
    {
        "tfidf": ("tipbench.agents.guessers.tfidf:TfidfGuesser", "TF-IDF of words and pairs, one document an answer"),
        "bert": ("tipbench.agents.guessers.bert:BertGuesser", "a fine-tuned BERT classifier with HotFlip highlights"),
    },
)
