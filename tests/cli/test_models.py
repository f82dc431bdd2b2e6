import json
import os


def test_without_the_models_it_says_what_to_do(artiste):
    state = json.loads(artiste("models", "--json").stdout)
    assert (state["folder"], state["ready"]) == (os.environ["ARTISTE_MODELS"], False)
    fetched = artiste("models", "fetch")
    assert fetched.returncode == 1
    assert "ARTISTE_MODELS names lacks the neural models" in fetched.stderr
