// A value of every kind of type that Rust has.
use std::collections::BTreeMap;
use std::num::NonZeroU8;

#[derive(Debug)]
enum Shape { Dot, Circle(f32), Rect { width: u16, height: i64 } }
#[repr(i8)]
enum Signed { Below(u8) = -2, Above(u8) = 100 }
#[repr(u64)]
enum Far { Near(u8) = 0, Away(u8) = u64::MAX }
enum Plain { First, Second = 300 }
enum Single { Only(i32) }
enum Never {}
union Either { whole: u32, real: f32 }
struct Pair<T, const N: usize>(T, [u8; N]);
#[repr(align(64))]
struct Aligned(u8);

static GREETING: &str = "hello";
static mut COUNTER: i128 = -170141183460469231731687303715884105728;

#[inline(never)]
#[no_mangle]
fn stop() { std::hint::black_box(()); }

fn main() {
    let shapes = (Shape::Dot, Shape::Circle(1.5), Shape::Rect { width: 3, height: -4 });
    let signed = (Signed::Below(1), Signed::Above(2));
    let far = (Far::Near(3), Far::Away(4));
    let plain = (Plain::First, Plain::Second);
    let single = Single::Only(5);
    let never: Option<Never> = None;
    let either = Either { whole: 0x3f800000 };
    let pair = Pair('λ', [1, 2]);
    let aligned = Aligned(6);
    let niches = (NonZeroU8::new(7), NonZeroU8::new(0), Some(Some(true)), Some(None::<bool>), None::<String>);
    let outcome: Result<u32, &str> = Err(GREETING);
    let slice = &pair.1[..1];
    let object: &dyn std::fmt::Debug = &shapes.0;
    let map = BTreeMap::from([(1u8, 2u8)]);
    let closure = move |x: u8| x + aligned.0;
    stop();
    std::hint::black_box((&signed, &far, &plain, &single, &never, &either, &niches, &outcome, slice, object));
    std::hint::black_box((closure(1), map.len(), unsafe { COUNTER }));
}
