mod orders;
fn main() {
    std::fs::write("crates/core/src/sampling/orders.rs", orders::source()).unwrap();
}
