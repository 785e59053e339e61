export const defaultStateDir = ".cluster-bootstrap";
export const defaultAssetDir = "assets";
