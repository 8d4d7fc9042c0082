"""Every estimator, for the tests that hold for them all."""

import whytree

CLASSIFIERS = [
    whytree.AutoTreeClassifier,
    whytree.DecisionTreeClassifier,
    whytree.ID3Classifier,
    whytree.C45Classifier,
    whytree.CHAIDClassifier,
]
REGRESSORS = [
    whytree.AutoTreeRegressor,
    whytree.DecisionTreeRegressor,
    whytree.CHAIDRegressor,
]
ESTIMATORS = CLASSIFIERS + REGRESSORS
