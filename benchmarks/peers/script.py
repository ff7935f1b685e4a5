"""The usual pandas and scikit-learn script: script.py train|predict|evaluate|update TABLE"""

import sys

import joblib
import pandas as pd
from sklearn.metrics import classification_report
from sklearn.naive_bayes import GaussianNB

action, path = sys.argv[1:]
table = pd.read_csv(path)
values = table.drop(columns="label")
if action == "train":
    joblib.dump(GaussianNB().fit(values, table["label"]), "script.joblib")
    sys.exit()
model = joblib.load("script.joblib")
if action == "update":
    joblib.dump(model.partial_fit(values, table["label"]), "updated.joblib")
elif action == "evaluate":
    print(classification_report(table["label"], model.predict(values)))
else:
    probabilities = model.predict_proba(values)
    table["prediction"] = model.classes_[probabilities.argmax(axis=1)]
    table[[f"probability_{label}" for label in model.classes_]] = probabilities
    table.to_csv("script-out.csv", index=False)
