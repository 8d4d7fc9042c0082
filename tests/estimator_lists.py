"""Every estimator, for the tests that hold for them all."""

import whytree

CLASSIFIERS = [
    whytree.DecisionTreeClassifier,
    whytree.ID3Classifier,
]
REGRESSORS = [
    whytree.DecisionTreeRegressor,
]
ESTIMATORS = CLASSIFIERS + REGRESSORS
