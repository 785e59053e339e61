// The other examples' runs.
import "../examples.test";
