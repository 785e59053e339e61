// The kills at all other moments.
import "../kills.test";
