"""Finding the user's excluded networks in `requests`, which keeps no addresses."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network

from pipeline.ingest.cleaning.pseudonyms import address_ids, subnet_ids
from pipeline.warehouse.project import Project

STORED_PREFIX = {4: 16, 6: 32}
SUBNET_PREFIX = 64


def excluded_places(
    project: Project, excluded: Sequence[IPv4Network | IPv6Network]
) -> dict[str, Sequence[str | int]]:
    """The values of `network`, `subnet_id` and `address_id` that lie within the networks."""
    networks: list[str] = []
    subnets: list[int] = []
    addresses: list[int] = []
    for network in excluded:
        if network.prefixlen <= (prefix := STORED_PREFIX[network.version]):
            networks += map(str, network.subnets(new_prefix=prefix))
        elif network.version == 6 and network.prefixlen <= SUBNET_PREFIX:
            members = network.subnets(new_prefix=SUBNET_PREFIX)
            subnets += subnet_ids(project.key, [str(subnet[0]) for subnet in members])
        else:
            addresses += address_ids(project.key, [str(address) for address in network])
    return {"networks": networks, "subnets": subnets, "addresses": addresses}
