//go:build tools

package results

import "testing"

const rustShop = `
-- api/Cargo.toml --
[workspace]
members = ["shop"]
resolver = "2"
-- api/shop/Cargo.toml --
[package]
name = "shop"
version = "0.1.0"
edition = "2021"
-- api/shop/src/lib.rs --
mod cart;
/// ~~~
/// assert_eq!(shop::total(), 1);
/// ~~~
pub fn total() -> u8 { 1 }
-- api/shop/src/cart.rs --
#[cfg(test)]
mod tests {
    #[test] fn adds() { println!("printed") }
    #[test] fn crashes() { None::<u8>.unwrap(); }
    #[test] fn totals() { assert_eq!(crate::total(), 2) }
    #[test] #[ignore = "later"] fn waits() {}
    #[test] #[should_panic] fn refuses() { panic!() }
}
-- api/shop/tests/ends.rs --
#[test] fn ends() { if let Ok(code) = std::env::var("END") { std::process::exit(code.parse().unwrap()) } }
`

const rustCart = `
	passed api/shop/src/lib.rs::cart::tests::adds
	crashed api/shop/src/lib.rs::cart::tests::crashes
	passed api/shop/src/lib.rs::cart::tests::refuses
	failed api/shop/src/lib.rs::cart::tests::totals
	skipped api/shop/src/lib.rs::cart::tests::waits`

func TestToolsCargo(t *testing.T) {
	t.Parallel()
	p := newProject(t, rustShop)
	const all = "runners cargo test\npassed api/shop/src/lib.rs (doc) total" + rustCart + "\npassed api/shop/tests/ends.rs::ends"
	p.watch("cargo test --offline --manifest-path api/Cargo.toml").is(101, all).
		has(Test{
			ID: "api/shop/src/lib.rs::cart::tests::totals", Name: "totals", Group: "api/shop/src/lib.rs::cart::tests::totals",
			File: "api/shop/src/cart.rs", Message: "assertion `left == right` failed",
		})
	const cargo = "cd api/shop; export RUST_TEST_THREADS=1; cargo test --offline "
	p.readsAsBefore(cargo + "--tests")
	p.readsAsBefore(cargo+"-q --lib 2>/dev/null").is(101, "runners cargo test"+rustCart)
	p.readsAsBefore(cargo + "-q --tests -- adds ends waits")
	p.readsAsBefore("export END=3; " + cargo + "--test ends")
	p.watch("export END=0; "+cargo+"--test ends").is(0, "runners cargo test\ncrashed api/shop/tests/ends.rs::ends\nproblem")
	p.write("api/shop/tests/ends.rs", "use shop::absent;")
	p.watch(cargo+"--test ends").is(101, "runners cargo test\nunloaded shop")
}
