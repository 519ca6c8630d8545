"""The sources that the noise model draws on."""

from hostile_filter._evidence.clusters import gather_clusters
from hostile_filter._evidence.densities import gather_densities
from hostile_filter._evidence.interface import Source
from hostile_filter._evidence.supplied import gather_supplied
from hostile_filter._evidence.text import gather_text
from hostile_filter._evidence.trees import gather_trees

CLUSTERS, TEXT, SUPPLIED = "clusters", "text", "supplied"
SOURCES: dict[str, Source] = {
    CLUSTERS: gather_clusters,
    "trees": gather_trees,
    "densities": gather_densities,
    TEXT: gather_text,
    SUPPLIED: gather_supplied,
}
