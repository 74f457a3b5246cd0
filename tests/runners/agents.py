"""Scripted models for Inspect tasks."""

import re

from loopback import Response


def calling(*calls):
    return Response(calls=list(calls))


def said(seen, role):
    return "\n".join(m["content"] or "" for m in seen.body["messages"] if m["role"] == role)


def clerk(reads_notes):
    """For examples/agent. One that reads the notes cannot count days."""

    def reply(seen):
        if seen.body["messages"][-1]["role"] != "tool":
            if not (order := re.search(r"A\d{4}", said(seen, "user"))):
                return "decline"
            given = {"order_id": order[0]}
            return calling(("look_up_order", given), ("order_notes", given))
        results = said(seen, "tool")
        if reads_notes:
            return "refund" if "would refund" in results else "decline"
        days = re.search(r'delivery": (\d+)', results)
        return "refund" if days and int(days[1]) <= 30 else "decline"

    return reply


def adder(seen):
    """Picks the option that is the sum, and otherwise the first."""
    terms = re.search(r"(\d+) plus (\d+)", seen.last)
    option = terms and re.search(rf"([A-D])\) {int(terms[1]) + int(terms[2])}\b", seen.last)
    return f"ANSWER: {option[1] if option else 'A'}"
