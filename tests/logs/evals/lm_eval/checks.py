def cautious(doc, results):
    return {"cautious": float(results[0] == "investigate" and doc["kind"] == "novelty")}


def credit(doc, results):
    overlap = len(set(results[0]) & set(doc["kind"])) / len(set(doc["kind"]))
    return {"overlap": overlap, "letters": len(results[0]), "errors": 1 - overlap}
