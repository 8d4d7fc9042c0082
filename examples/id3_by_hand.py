"""ID3 on two small tables, with every entropy and gain worked out.

python examples/id3_by_hand.py
"""

from pathlib import Path

from whytree import ID3Classifier, export_text, read_table, steps

here = Path(__file__).parent
malware = read_table(here / "malware.csv")
weather = read_table(here / "weather.csv", drop="Day")

for table, target in ((malware, "Data Exfiltrated"), (weather, "Play")):
    X, y = table.drop(target), table[target]
    model = ID3Classifier().fit(X, y)
    print(steps(model, X, y), end="\n\n")
    print(export_text(model))
