"""The error for a request that an earlier file version cannot meet."""


def needs_refit(version: int, request: str) -> ValueError:
    return ValueError(
        f"this model was first saved in a version {version} file, which lacks what {request} "
        "needs. Fit it again, and save that"
    )
