from .probes import measure_maps as measure_maps
from .settings import V1Settings as V1Settings
from .spiking import frozen_network as frozen_network
from .training import build as build
from .training import develop as develop
from .training import load as load
