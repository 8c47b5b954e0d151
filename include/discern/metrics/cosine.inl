// The step of the cosine distance. It divides: a product with the inverse length could fuse with the subtraction, and
// leave a vector at a distance from itself.
template <class V>
DISCERN_INLINE V add_step(Target target, DirectionDifference step, V sum, V a, V b) {
  return add_step(target, SquaredDifference{}, sum, a / step.first_length, b / step.second_length);
}
