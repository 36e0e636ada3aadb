import numpy as np
import pytest
import torch
import transformers

from tipbench.agents.guessers.bert import BertGuesser
from tipbench.agents.guessers.build import build_bank
from tipbench.agents.guessers.splits import split_questions
from tipbench.core.errors import InputError
from tipbench.envs.quizbowl.words import text_tokens


@pytest.fixture(scope="module")
def tiny_model(demo, tmp_path_factory):
    """The folder of a small untrained BERT that reads at most 48 tokens."""
    folder = tmp_path_factory.mktemp("model")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *sorted(set(text_tokens(" ".join(demo.texts[:28]))))]
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=48, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.mark.slow
def test_fine_tuning_learns_prefixes_and_repeats_for_a_seed(demo, tiny_model):
    texts, answers = demo.texts[:28], demo.answers[:28]
    prefixes = [" ".join(text.split()[:8]) for text in texts]

    def scores(epochs, seed=0):
        guesser = BertGuesser(tiny_model, epochs, batch_size=14, learning_rate=5e-3, device="cpu")
        return guesser.fit(texts, answers, seed).score(prefixes)

    assert (scores(0).argmax(axis=1) == answers).mean() < 0.6
    assert (scores(60).argmax(axis=1) == answers).mean() > 0.9
    assert (scores(2) == scores(2)).all()
    assert (scores(2) != scores(2, seed=1)).any()


def test_hotflip_matches_finite_differences_over_every_flip(demo, tiny_model):
    guesser = BertGuesser(tiny_model, epochs=0, device="cpu", bfloat16=False).fit(demo.texts[:28], demo.answers[:28])
    text, guess, step = "this prisms apples", 1, 1e-2
    assert guesser._tokenizer.tokenize(text) == ["this", "prisms", "apple", "##s"]
    table = guesser._encoder.get_input_embeddings().weight
    embedded = table[guesser._tokenizer(text)["input_ids"]]

    def log_odds(inputs):
        logits = guesser._logits(
            guesser._pool({"inputs_embeds": inputs, "attention_mask": torch.ones(inputs.shape[:2])})
        )
        return logits[:, guess] - torch.cat([logits[:, :guess], logits[:, guess + 1 :]], dim=1).logsumexp(dim=1)

    falls = []
    for token in range(1, 5):
        towards = torch.zeros(len(table), *embedded.shape)
        towards[:, token] = step * (table - embedded[token])
        falls.append((log_odds(embedded - towards) - log_odds(embedded + towards)).max().item() / (2 * step))
    found = guesser.attribute([text, demo.texts[0]], np.array([guess, 0]))[0]  # padded, beside a longer text
    np.testing.assert_allclose(found, [falls[0], falls[1], falls[2] + falls[3]], rtol=0.02)


def test_a_bank_is_built_from_questions_longer_than_the_model_reads(demo, tiny_model):
    bank = build_bank(split_questions(demo.train[:28], demo.test[:3]), BertGuesser(tiny_model, epochs=1))
    last_highlights = bank.text.highlights[0, -1]
    assert bank.n_words[0] > 48
    assert last_highlights[last_highlights >= 0].min() >= bank.n_words[0] - 46


@pytest.mark.slow
def test_a_pretrained_model_answers_and_its_highlights_matter(demo, removal_losses):
    try:
        guesser = BertGuesser(epochs=1, batch_size=32).fit(demo.texts[:70], demo.answers[:70])
    except InputError as error:
        pytest.skip(f"the model hub isn't reachable: {error}")
    texts = demo.test_texts[:20]
    assert (guesser.score(texts).argmax(axis=1) == demo.test_answers[:20]).mean() >= 0.9
    highlighted, random = removal_losses(guesser, texts)
    assert (highlighted > random).mean() >= 0.8
    assert highlighted.mean() > 2 * random.mean()


def test_bad_settings_are_named(demo, tmp_path):
    for name, value in [("epochs", -1), ("batch_size", "many"), ("learning_rate", float("nan")), ("device", "abacus")]:
        with pytest.raises(InputError, match=name):
            BertGuesser(**{name: value})
    with pytest.raises(InputError, match="couldn't be loaded"):
        BertGuesser(tmp_path).fit(demo.texts, demo.answers)
