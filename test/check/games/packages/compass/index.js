let north;

exports.heading = (degrees) => {
  north ??= degrees;
  return (degrees - north + 360) % 360;
};
