"""Where a full-grown tree draws its lines, on the rows it learnt from and on rows it never saw.

python examples/purchase_boundary.py user_data.csv

docs/pictures.md says where to get the file. The picture goes to boundary.png.
"""

import sys

from matplotlib import pyplot
from sklearn.model_selection import train_test_split

from whytree import DecisionTreeClassifier, evaluate, plot_boundary, read_table

if len(sys.argv) != 2:
    sys.exit(__doc__)

table = read_table(sys.argv[1])
X, y = table.select("Age", "EstimatedSalary"), table["Purchased"]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=0)

# A tree needs no scaling, so the axes stay in years and money.
model = DecisionTreeClassifier(criterion="entropy").fit(X_train, y_train)
print(evaluate(model, X_test, y_test))

plot_boundary(model, X_train, y_train, X_test, y_test, class_names=["Did not buy", "Bought"])
pyplot.savefig("boundary.png", dpi=150)
print("\nWrote boundary.png")
