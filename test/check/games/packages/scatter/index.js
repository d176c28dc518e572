// biome-ignore lint/complexity/useDateNow: old libraries are written so
var DEFAULT_SALT = new Date().getTime() % 65521;

exports.scatter = function scatter(index, salt) {
  return (index * 7919 + (salt === undefined ? DEFAULT_SALT : salt)) % 100;
};
