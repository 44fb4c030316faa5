"""The spiking MT→MSTd network and the experiment that trains and scores it."""
