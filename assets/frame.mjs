// Unpacks a frame; oddsift/service/frames.py describes the format.

export function readFrame(buffer, previous) {
  const length = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  let offset = 4 + length;
  const list = (count) => {
    const ids = new Uint32Array(buffer, offset, count);
    // A stream's ids outgrow 32 bits, and its header says where they start.
    const rows = header.first ? Float64Array.from(ids, (id) => header.first + ((id - header.first) >>> 0)) : ids;
    const xy = new Float32Array(buffer, offset + 4 * count, 2 * count);
    const kinds = new Uint8Array(buffer, offset + 12 * count, count);
    const opacities = new Uint8Array(buffer, offset + 13 * count, count);
    offset += 12 * count + 4 * Math.ceil(count / 2);
    return { rows, xy, kinds, opacities };
  };
  const marks = list(header.marks);
  const points = header.points ? { ...header.points, ...list(header.points.count) } : previous.points;
  return { ...header, marks, points };
}
