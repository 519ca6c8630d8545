"""Write `wine.csv`: scikit-learn's wine table (UCI, Forina et al.) with nine labels flipped.

The flipped rows, counted from 1, are listed in `FLIPPED_ROWS`.
"""

from pathlib import Path

import pandas as pd
from sklearn.datasets import load_wine

FLIPPED_ROWS = range(10, 179, 20)
CULTIVARS = ["A", "B", "C"]


def wine_with_wrong_labels() -> pd.DataFrame:
    features, codes = load_wine(return_X_y=True, as_frame=True)
    for row in FLIPPED_ROWS:
        codes[row - 1] = (codes[row - 1] + 1 + row // 20 % 2) % 3
    features.insert(0, "sample_id", range(1, len(features) + 1))
    return features.assign(cultivar=[CULTIVARS[code] for code in codes])


if __name__ == "__main__":
    path = Path(__file__).with_name("wine.csv")
    wine_with_wrong_labels().to_csv(path, index=False, float_format="%g", lineterminator="\n")
