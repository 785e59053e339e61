// The other ways to install.
import "../install.test";
