def get_assert(output, context):
    return {"pass": output.islower(), "score": 1, "reason": "Letter case."}
