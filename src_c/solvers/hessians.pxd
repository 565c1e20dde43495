from rankqp._core.cholesky_hessian cimport CholeskyHessian
from rankqp._core.diagonal_hessian cimport DiagonalHessian
from rankqp._core.factored_ridge cimport FactoredRidge
from rankqp._core.inverse_hessian cimport InverseHessian
from rankqp._core.iterate cimport Iterate


cdef inline InverseHessian hessian_for(Iterate iterate):
    """Newton's model where the labels' term is factorised, and otherwise the diagonal one."""
    if isinstance(iterate.ridge, FactoredRidge):
        return CholeskyHessian(iterate)
    return DiagonalHessian(iterate)
