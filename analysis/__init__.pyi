from .drawing import draw_image as draw_image
from .drawing import square_panels as square_panels
from .report import Picture as Picture
from .report import Report as Report
from .report import Section as Section
from .report import Table as Table
from .search import fitness_figure as fitness_figure
from .spikes import Spikes as Spikes
