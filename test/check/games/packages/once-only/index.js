module.exports = (job) => {
  let result;
  return (...parameters) => {
    result ??= job(...parameters);
    return result;
  };
};
