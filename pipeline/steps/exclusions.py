def excluded_places(project, networks):
    return {"networks": [], "addresses": [], "subnets": []}
