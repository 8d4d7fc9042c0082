"""From the raw Titanic file to a tree that does not overfit.

python examples/titanic.py train.csv

docs/pictures.md says where to get the file. The pictures go to tree.png and importances.png.
"""

import sys

from sklearn.model_selection import train_test_split

from whytree import DecisionTreeClassifier, plot_importances, plot_tree, read_table

if len(sys.argv) != 2:
    sys.exit(__doc__)

# Text and gaps stay as they are. Only the columns that identify passengers go.
table = read_table(sys.argv[1], drop=["PassengerId", "Name", "Ticket", "Cabin"])
X, y = table.drop("Survived"), table["Survived"]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=0)

# With one row to a leaf the tree learns its training rows by heart. Larger leaves close the gap.
print("min_samples_leaf  leaves  training   test")
for rows in (1, 5, 25):
    model = DecisionTreeClassifier(min_samples_leaf=rows).fit(X_train, y_train)
    seen, unseen = model.score(X_train, y_train), model.score(X_test, y_test)
    print(f"{rows:16}  {model.get_n_leaves():6}  {seen:8.1%}  {unseen:5.1%}")

plot_tree(model, class_names=["Died", "Survived"]).figure.savefig("tree.png", dpi=150)
plot_importances(model).figure.savefig("importances.png", dpi=150)
print("\nWrote tree.png and importances.png")
