//! Migrations are compiled into the binary, so a new one must trigger a rebuild.

fn main() {
    println!("cargo:rerun-if-changed=migrations");
}
