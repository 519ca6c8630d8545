"""The sources that the noise model draws on."""

from hostile_filter._evidence.clusters import gather_clusters
from hostile_filter._evidence.interface import Source

CLUSTERS = "clusters"
SOURCES: dict[str, Source] = {
    CLUSTERS: gather_clusters,
}
