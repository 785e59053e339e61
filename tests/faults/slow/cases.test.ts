// The cases that take several updates each.
import "../cases.test";
