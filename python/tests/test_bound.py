import numpy as np
import pytest

import fermisim

SHADER = """
StructuredBuffer<float> input; RWStructuredBuffer<float> output; AppendStructuredBuffer<uint> large;
Texture2D<float4> picture; SamplerState nearest;
cbuffer Terms { uint count; float2 line_; };
[numthreads(64, 1, 1)] void Scale(uint3 id : SV_DispatchThreadID) {
  if (id.x < count) output[id.x] = line_.x * input[id.x] + line_.y;
  if (input[id.x] > 147) large.Append(id.x);
}
[numthreads(1, 1, 1)] void Green(uint3 id : SV_GroupID) {
  output[id.y * 3 + id.x] = picture.SampleLevel(nearest, (id.xy + 0.4) / float2(3, 2), 0).g;
}
"""

STREAMS = """
kernel void blend(float4 a<>, float4 weights, out float4 c<>) { c = weights * a + indexof(c).y; }
reduce void sum(float a<>, reduce float total<>) { total += a; }
"""


@pytest.mark.parametrize("board", ["gtx480", "hd5870"])
def test_a_shader_takes_its_values_by_name(board):
    module = fermisim.Gpu(board).compile(SHADER)
    a, b = np.arange(150, dtype=np.float32), np.zeros(150, np.float32)
    large, count = np.zeros(8, np.uint32), np.zeros(1, np.uint32)
    bound = {"output": b, "count": 150, "line_": np.array([2, 1])}
    module.kernel("Scale")[3](input=a, large={"buffer": large, "counter": count}, **bound)
    assert (b == 2 * a + 1).all()
    assert (count[0], sorted(large[:2])) == (2, [148, 149])
    with pytest.raises(fermisim.InputError, match="holds 32-bit floats"):
        module.kernel("Scale")[3](input=np.zeros(150), large=large, **bound)

    picture = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    module.kernel("Green")[3, 2](picture=picture, nearest={"filter": "point"}, output=b)
    assert np.allclose(b[:6], picture[..., 1].ravel() / 255)


def test_a_kernel_of_brook_is_called_as_a_function():
    module = fermisim.Gpu("hd4870").compile(STREAMS)
    assert module.kernel_names == ["blend", "sum"]
    a = np.arange(5 * 3 * 4, dtype=np.float32).reshape(5, 3, 4)
    c, columns = np.zeros_like(a), np.zeros((1, 12), np.float32)
    module.kernel("blend")(a, [1, 2, 3, 4], c)
    assert (c == a * [1, 2, 3, 4] + np.arange(5)[:, None, None]).all()
    module.kernel("sum")(a.reshape(5, 12), columns)
    assert (columns == a.reshape(5, 12).sum(0)).all()
    with pytest.raises(fermisim.InputError, match="cannot be 'text'"):
        module.kernel("blend")(a, "text", c)
