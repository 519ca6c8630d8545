"""What each notice means. The codes are permanent; the wording is not."""

# The further reasons for which a gate fails. They are no notices, so --fail-on does not take them.
REASON_CODES = {
    "empty-columns": "Some columns that the scores need are empty.",
    "labels-disagree": "The features contradict more labels than they do in the reference.",
    "noise-rate": "The share of wrong labels is above the limit.",
    "too-few-scored": "Too many rows could not be scored, as they lack a label or are unfamiliar.",
}
NOTICE_CODES = {
    "bad-stretch": "Errors rose for a time.",
    "cannot-tell": "The range of the share of wrong labels is wide. Check a sample to narrow it.",
    "cannot-tell-class": (
        "A class or tag is too rare or too like the others, so it is never flagged. Add features, "
        "or check a sample."
    ),
    "class-floor": "Some suspects are kept, so that each class keeps its minimum number of rows.",
    "class-shift": (
        "A batch has other class shares than its reference, and its features show that the shift "
        "is real."
    ),
    "classes-disagree": (
        "A batch's labels go against its features for a whole class. The gate fails."
    ),
    "columns-differ": "A batch's cells are unlike its reference's. The gate fails.",
    "common-value": "Many numbers are exactly the same. If that means no value, use --unlabelled.",
    "conflicts": (
        "Identical rows differ in label. If their labels are tied, none is removed. The command "
        "score lists them."
    ),
    "copies": "Some rows are exact copies, which count once.",
    "copying": "Two annotators agree even on their errors, and count as about one.",
    "cut-times": "The output's format cuts some times short. Write the input's own format.",
    "ensemble-used": "The table is too large for the paper's hostility.",
    "fewer-removed": (
        "Fewer rows are flagged than were asked for. Either a class must keep its minimum number "
        "of rows, or the action is relabel, which leaves alone a label that may be right."
    ),
    "groups-unused": "The method 'paper' ignores groups and copies.",
    "heavy-loss": "Over half of a class is flagged. Review those rows.",
    "in-sample": (
        "The given probabilities seem to have seen the labels. Make them by cross-validation."
    ),
    "labelling-column": (
        "A column seems to say who labelled a row, when, or which item it is. Name it with "
        "--annotator, --time or --item."
    ),
    "leak": (
        "One column settles the label, and is still used. Leave it out, unless it is a true rule."
    ),
    "left-out": "Some columns are not used. Give one a role to use it.",
    "merged-labels": "Spellings were read as one class. Give --exact if they differ on purpose.",
    "merged-levels": "Spellings were read as one level. Give --exact if they differ on purpose.",
    "missing-cells": (
        "Rows with a missing value in an important column look wrong more often than the others. "
        "They are kept until some are checked."
    ),
    "misspelt": "A rare label is nearly the same as a common one. Correct its spelling.",
    "near-copies": (
        "Rows are nearly repeated, and hide each other's errors. Give --group the column that "
        "ties such rows together."
    ),
    "new-class": "A batch has a class that its reference lacks. The gate fails.",
    "no-decisions": "The review files have no decision.",
    "no-interval": (
        "The checked rows are too few, or no fair sample. Answer every row that is asked."
    ),
    "no-own-evidence": (
        "The wrapper's estimator failed on a part of the rows, so its predictions are not among "
        "the evidence."
    ),
    "no-useful-feature": "No feature beats chance.",
    "no-verdict": "The table is too small to test cleaning on.",
    "pattern": (
        "The suspects gather in a subgroup: a true exception, or one systematic mistake. Check "
        "three of them to settle the rest."
    ),
    "placeholder-class": (
        "A class such as -1 lies among all the others, and is not flagged. If it means no label, "
        "use --unlabelled."
    ),
    "rare-class": (
        "Rows of a rare class look wrong, but the other labels do not bear out so much noise. They "
        "are kept until some are checked."
    ),
    "rare-tags": "Some tags are too rare to judge, and are left alone.",
    "repeated-header": "Repeats of the header were skipped.",
    "repeated-votes": "An annotator voted twice on an item. The later vote counts.",
    "repeats-reference": (
        "The reference holds some rows of the batch. In a test set they flatter a model."
    ),
    "review-absent": "A review file has rows that the table lacks.",
    "review-kept": "A review file was copied, to save its answers.",
    "review-label-edited": "A review file's labels were edited.",
    "row-weights": "The file's row weights are not used.",
    "sampled": "The evaluation used a part of the table.",
    "second-header": (
        "Rows under the header look like part of it. If they were read as data, delete them."
    ),
    "several-sheets": "The workbook has other sheets. Choose one with --sheet.",
    "short-rows": (
        "Many rows have fewer cells than the header. Check that only their last cells are missing."
    ),
    "similar-names": "Annotators differ only in case or spacing. Give each person one spelling.",
    "skipped-files": "The folder has files that are not Parquet.",
    "skipped-measure": "The table is past the limit of a measure.",
    "small-class": "A class is too small for the evaluation, and is left out of it.",
    "stray-cells": "Some cells do not fit their column, and were read as missing or unseen.",
    "target-type": "The kind of target was guessed. State it with --target-type.",
    "totals-row": "The last row holds the sums of the others. It is left as it is.",
    "two-readings": (
        "A column of numbers or dates fits two readings. The notice says which was taken."
    ),
    "unanimous": "The features contradict some items whose votes all agree. Their labels stay.",
    "unlabelled": "Some rows have no label. They get suggestions, and pass through.",
    "unlike-reference": "Some rows of the batch are unlike the reference, and are not scored.",
    "unused-option": "An option that you gave has no effect. The notice says which, and why.",
    "verified-absent": (
        "Some checked rows are not in the table. Give verified as a Series whose index values are "
        "those of X."
    ),
    "verified-by-position": (
        "The checked rows were matched by position. Give a Series of only those rows, with their "
        "index values from X."
    ),
    "vouching": (
        "A few columns may hide errors, so the range is wider. Leave them out if they come from "
        "the label, or were used to give it."
    ),
    "withheld": "Some rows above the threshold stay, because they may be right. Check them.",
    "written-as-text": (
        "The output's format has no type for a column. Write the input's own format."
    ),
}
