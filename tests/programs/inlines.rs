// A generic function whose iterator is inlined in it.
#[inline(never)]
fn work<T: Into<u64> + Copy>(count: T) -> u64 {
    (0..count.into()).fold(0, |sum, i| std::hint::black_box(sum ^ i))
}

fn main() {
    println!("{}", work(std::env::args().count() as u32));
}
