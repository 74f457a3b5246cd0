def cautious(doc, results):
    return {"cautious": float(results[0] == "investigate" and doc["kind"] == "novelty")}
