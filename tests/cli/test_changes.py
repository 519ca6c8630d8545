import pandas as pd


def test_every_removed_or_weighed_row_is_on_record_with_its_reason(cli, pets, flipped):
    options = "clean", pets, "-t", "kind", "--id", "id", "-o", "o.csv", "--changes", "c.csv"
    cli(*options)
    changes = pd.read_csv("c.csv")
    assert changes["row"].tolist() == changes["id"].tolist() == (flipped + 1).tolist()
    assert set(changes["change"]) == {"removed"} and changes["label_after"].isna().all()
    assert changes["why"].str.startswith("Rows like it").all()
    assert set(changes["decided_by"]) == {"hostile-filter"}
    cli(*options, "--action", "reweight")
    weights = pd.read_csv("o.csv")["sample_weight"]
    assert pd.read_csv("c.csv")["weight"].tolist() == weights[weights < 0.99].tolist()


def test_decisions_alone_are_on_record_as_text(cli, mixed):
    mixed.assign(kind="=" + mixed["kind"]).to_csv("pets.csv", index=False)
    cli("score", "pets.csv", "-t", "kind", "--top", 3, "-o", "r.csv")
    review = pd.read_csv("r.csv")
    review.assign(decision=["accept", "label is wrong", "label is right"]).to_csv("r.csv")
    cli(
        "clean",
        "pets.csv",
        "-t",
        "kind",
        "--decisions",
        "r.csv",
        "-o",
        "o.csv",
        "--changes",
        "c.csv",
    )
    changes = pd.read_csv("c.csv").set_index("row").loc[review["row"][:2]]
    assert changes["change"].tolist() == ["relabelled", "removed"]
    assert len(pd.read_csv("c.csv")) == 2
    assert changes["label_after"].iloc[0] == review["suggestion"][0]
    assert changes["label_before"].str.startswith("'=").all()
    assert set(changes["decided_by"]) == {"a reviewer, in r.csv"}
